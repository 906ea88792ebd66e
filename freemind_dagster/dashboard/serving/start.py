"""Streamlit's command line, without its two look-ups of this machine's addresses.

Before it refuses a page from another origin, Streamlit asks checkip.amazonaws.com for the outside address and routes
a socket to 8.8.8.8 for the inside one. No option turns that off.
"""

from streamlit import net_util
from streamlit.web import cli

if __name__ == "__main__":
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    cli.main(prog_name="streamlit")
