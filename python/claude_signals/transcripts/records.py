"""The fields of Claude Code's records that are read. One that is absent is None.

Hooks look at a decoded dict through these classes. A scan decodes straight into copies of them
(`claude_code`), and so never builds the other fields, which are most of a transcript's bytes.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Fields:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = {**fields}


class Block(Fields):
    type: Any = None
    text: Any = None
    id: Any = None
    name: Any = None
    input: Any = None
    tool_use_id: Any = None
    is_error: Any = None
    content: Any = None


class Usage(Fields):
    input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    cache_creation: Any = None
    cache_read_input_tokens: Any = None
    output_tokens: Any = None
    iterations: Any = None  # The usage of each pass, where the server made several.
    type: Any = None  # Of such a pass.

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        if isinstance(self.iterations, list):
            self.iterations = [Usage({**one, "iterations": None}) for one in self.iterations]


class Message(Fields):
    id: Any = None
    model: Any = None
    content: Any = None  # A string, or blocks.
    usage: Any = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.usage = Usage(self.usage) if self.usage else None
        if isinstance(self.content, list):
            self.content = list(map(Block, self.content))


class Attachment(Fields):
    type: Any = None
    prompt: Any = None
    origin: Any = None
    hookEvent: Any = None
    toolUseID: Any = None
    command: Any = None
    durationMs: Any = None
    timedOut: Any = None
    stdout: Any = None
    blockingError: Any = None


class Record(Fields):
    type: Any = None
    subtype: Any = None
    uuid: Any = None
    parentUuid: Any = None
    timestamp: Any = None
    cwd: Any = None
    version: Any = None
    entrypoint: Any = None
    agentId: Any = None
    isSidechain: Any = None
    permissionMode: Any = None
    message: Any = None
    attachment: Any = None
    prUrl: Any = None
    # Of prompts and the queue.
    isMeta: Any = None
    isCompactSummary: Any = None
    promptSource: Any = None
    origin: Any = None
    operation: Any = None
    content: Any = None
    reason: Any = None
    # Of calls and results.
    toolUseId: Any = None
    toolUseResult: Any = None
    toolCallEnded: Any = None
    toolDenialByPerson: Any = None
    toolDenialKind: Any = None
    permissionDecision: Any = None
    # Of errors and compactions.
    isApiErrorMessage: Any = None
    apiError: Any = None
    error: Any = None
    compactMetadata: Any = None
    # Of the end of a turn.
    durationMs: Any = None
    toolUseID: Any = None
    hookInfos: Any = None
    hookErrors: Any = None
    preventedContinuation: Any = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        if self.type in ("assistant", "user"):
            self.message = Message(self.message)
        elif self.attachment:
            self.attachment = Attachment(self.attachment)
