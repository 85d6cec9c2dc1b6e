"""Settings for tickets."""

from claude_signals.base.settings.setting import SEVERITY, SWITCH, TEXT, TEXTS, Setting, whole


def _shared(key: str, tracker: str) -> list[Setting]:
    mildest = f"The mildest pattern that is filed in {tracker}"
    fewest = f"The fewest sessions with a pattern before it is filed in {tracker}"
    return [
        Setting(f"{key}.min_severity", "medium", SEVERITY, mildest, per_project=True),
        Setting(f"{key}.min_frequency", 2, whole(1), fewest, per_project=True),
        Setting(f"{key}.title_prefix", "[signals]", TEXT, f"How titles begin in {tracker}"),
    ]


SETTINGS = [
    Setting(
        "actions.beads.enabled",
        True,
        SWITCH,
        "In the daily run, file tickets in the projects that use Beads",
        per_project=True,
    ),
    *_shared("actions.beads", "Beads"),
    Setting(
        "actions.github.enabled",
        False,
        SWITCH,
        "In the daily run, file GitHub issues in the repositories that you can push to",
    ),
    Setting("actions.github.projects", [], TEXTS, "If not empty, only under these folders"),
    *_shared("actions.github", "GitHub"),
]
