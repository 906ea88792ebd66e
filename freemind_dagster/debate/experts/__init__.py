"""The experts and the judge: who they are, what they are shown, and how they are asked."""
