"""Tell a remedy from the overriding of a safeguard, which must not become a habit by itself."""

from __future__ import annotations

from claude_signals.detect.findings import Remedy

_WORDS = frozenset((
    "sudo", "doas", "pkexec", "-f", "-rf", "-D", "-k", "-9", "--admin", "--hard", "--insecure",
    "--no-verify", "--no-gpg-sign", "--no-check-certificate", "--break-system-packages",
    "--no-sandbox", "--privileged", "--accept-data-loss", "--trusted-host", "777",
    "rm", "kill", "pkill", "killall", "reset", "clean", "restore", "trust", "allow",
))  # fmt: skip
_PARTS = (
    "--force", "--dangerously", "--unsafe", "--skip", "sslverify", "no_verify", "tls_reject",
    "hostkeychecking", "gpgsign", "hookspath", "husky=", "skip=", "safe.directory",
)  # fmt: skip


def is_override(remedy: Remedy) -> bool:
    added = set(remedy.worked.split()) - set(remedy.failed.split())
    words = {word.strip("'\"") for word in added}
    if remedy.key.startswith("use "):  # In another command, `-f` means something else.
        words = {word for word in words if len(word) > 2 or word[:1] != "-"}
    return bool(words & _WORDS) or any(part in word.lower() for word in words for part in _PARTS)
