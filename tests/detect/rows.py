from inspector.model import Conclusion


def rows(*texts, observer="mira", observed="mira", level="explicit"):
    """Conclusions from old to new, with ids that count from 0."""
    return [
        Conclusion(str(n), observer, observed, text, level, created_at=f"{2000 + min(n, 999)}-01-01T00:00:00Z")
        for n, text in enumerate(texts)
    ]


def ids(findings):
    return [finding.ids for finding in findings]
