"""Results for people: terminal, Markdown, CSV, LaTeX and HTML."""
