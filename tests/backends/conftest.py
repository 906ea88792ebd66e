from tests.support.llm import backend, edited_prompts, export, home, journal, label, labeller, ollama, serve

__all__ = ["backend", "edited_prompts", "export", "home", "journal", "label", "labeller", "ollama", "serve"]
