"""The JupyterLab side of the product: templates, tutorials, the server extension and the start command."""
