"""The figures of a report, as SVG with their captions. The app shows them too."""
