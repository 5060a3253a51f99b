"""Pictures and reports of a workflow, as text: HTML, SVG, Markdown and Mermaid."""
