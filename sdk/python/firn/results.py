"""The type of each command's result. Written by generate.py; a test keeps it current."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired, TypeAlias


class Acted(TypedDict):
    summary: str
    notes: NotRequired[list[str]]
    remark: NotRequired[str | None]
    changes: Changes


class ActionClicked(TypedDict):
    summary: str
    notes: NotRequired[list[str]]
    remark: NotRequired[str | None]
    changes: Changes
    popup: str | None
    imitation: NotRequired[str | None]


class AuditReport(TypedDict):
    violations: int
    to_review: int
    unchecked_frames: int
    findings: list[Finding]
    total: int
    more: int
    dropped: int


class AuthSet(TypedDict):
    origin: str
    user: str | None


class AwaitedRequest(TypedDict):
    record: RequestDetail


class BaselineResult(TypedDict):
    path: NotRequired[str]
    width: NotRequired[int]
    height: NotRequired[int]
    preview: NotRequired[str | None]
    refs: NotRequired[list[str]]
    passed: NotRequired[bool]
    baseline_size: NotRequired[list[int]]
    current_size: NotRequired[list[int]]
    diff_pixels: NotRequired[int]
    diff_pixel_ratio: NotRequired[float]
    faint_pixels: NotRequired[int]
    diff_area: NotRequired[list[int] | None]
    current: NotRequired[str | None]
    diff: NotRequired[str | None]


class BatchResult(TypedDict):
    results: list[Any]
    lines: list[str]


class Body(TypedDict):
    kind: Literal["text", "base64", "unavailable"]
    bytes: NotRequired[int]
    truncated: NotRequired[bool]
    dropped_bytes: NotRequired[int]
    text: NotRequired[str]
    base64: NotRequired[str]
    error: NotRequired[str]


class BodySaved(TypedDict):
    bytes: int
    redacted: bool
    path: str


class BreakpointListing(TypedDict):
    id: str
    source: str
    line: int
    condition: str | None
    log: str | None
    target: str | None
    bound_line: int | None
    hits: int
    refusal: str | None


class BreakpointSet(TypedDict):
    breakpoint: BreakpointListing


class Breakpoints(TypedDict):
    breakpoints: list[BreakpointListing]


class BreakpointsRemoved(TypedDict):
    removed: int


class BuildError(TypedDict):
    message: str
    file: str | None
    line: int | None
    column: int | None


class Changes(TypedDict):
    page: NotRequired[PageLoad | None]
    lines: NotRequired[list[str]]
    dialog: NotRequired[Dialog | None]
    prompts: NotRequired[list[str]]
    paused: NotRequired[list[str]]
    tabs: NotRequired[list[OpenedTab]]
    downloads: NotRequired[list[DownloadReport]]
    file_chooser: NotRequired[bool]
    errors: NotRequired[list[str]]
    more_errors: NotRequired[int]
    failed_requests: NotRequired[list[str]]
    server_errors: NotRequired[list[ServerError]]
    pending_requests: NotRequired[list[str]]
    nothing_visible: NotRequired[bool]
    restyled: NotRequired[bool]
    pending_timer_ms: NotRequired[int | None]


class ChunkStarted(TypedDict):
    chunk_started: bool
    title: str


class ClockState(TypedDict):
    time: str | None
    running: bool
    misses_timers: bool
    changes: Changes


class Collection(TypedDict):
    ref: str
    kind: str
    name: str
    rows: int
    total: int | None
    columns: list[str]
    sample: list[Any]
    scrolls: bool
    has_next: bool


class Collections(TypedDict):
    collections: list[Collection]


class Comparison(TypedDict):
    passed: bool
    baseline_size: list[int]
    current_size: list[int]
    diff_pixels: int
    diff_pixel_ratio: float
    faint_pixels: int
    diff_area: list[int] | None
    current: str | None
    diff: str | None


class Component(TypedDict):
    name: str
    used_at: FilePlace | None


class ConsoleMessage(TypedDict):
    id: str
    type: str
    text: str
    location: str | None
    count: int
    arguments: int
    uncaught: bool
    worker: str | None
    earlier_page: bool
    time: str


class ConsoleResult(TypedDict):
    message: NotRequired[MessageDetail]
    messages: NotRequired[list[ConsoleMessage]]
    total: NotRequired[int]
    more: NotRequired[int]
    dropped: NotRequired[int]


class Cookie(TypedDict):
    name: str
    value: str
    domain: str
    path: str
    expires: float
    httpOnly: bool
    secure: bool
    sameSite: SameSite
    partitionKey: NotRequired[str | None]
    _crHasCrossSiteAncestor: NotRequired[bool | None]


class CookieFilters(TypedDict):
    name: str | None
    domain: str | None
    path: str | None


class CookieList(TypedDict):
    cookies: list[Cookie]
    total: int
    more: int
    dropped: int


class CookieStored(TypedDict):
    cookie: Cookie


class CookiesCleared(TypedDict):
    cleared: int
    filters: CookieFilters


class DebugEvent(TypedDict):
    cursor: int
    type: str
    target: str
    text: str


class DebugEvents(TypedDict):
    events: list[DebugEvent]
    next_cursor: int
    total: int
    more: int
    dropped: int


class DebugResult(TypedDict):
    targets: NotRequired[list[DebugTarget]]
    scripts: NotRequired[list[ScriptListing]]
    total: NotRequired[int]
    more: NotRequired[int]
    dropped: NotRequired[int]
    events: NotRequired[list[DebugEvent]]
    next_cursor: NotRequired[int]
    breakpoint: NotRequired[BreakpointListing]
    breakpoints: NotRequired[list[BreakpointListing]]
    removed: NotRequired[int]
    detached: NotRequired[bool]
    changes: NotRequired[Changes]
    result: NotRequired[Any]
    target: NotRequired[str]
    extension: NotRequired[ExtensionInfo]
    paused: NotRequired[Pause | None]
    main_page: NotRequired[str | None]
    warnings: NotRequired[list[str] | None]


class DebugTarget(TypedDict):
    id: str
    type: str
    url: str
    state: WorkerState


class DebugTargets(TypedDict):
    targets: list[DebugTarget]


class DebugValue(TypedDict):
    result: Any
    target: str


class Declaration(TypedDict):
    name: str
    value: str
    overridden: bool
    invalid: bool


class Detached(TypedDict):
    detached: bool


class Dialog(TypedDict):
    type: DialogKind
    message: str


DialogKind: TypeAlias = 'Literal["alert", "confirm", "prompt", "beforeunload"]'


class DialogsConfigured(TypedDict):
    configured: bool


class DialogsReleased(TypedDict):
    removed: bool


class DownloadList(TypedDict):
    downloads: list[DownloadReport]


class DownloadReport(TypedDict):
    state: Literal["running", "done", "failed"]
    name: str
    path: NotRequired[str]
    bytes: NotRequired[int]
    cause: NotRequired[str | None]


class ElementInfo(TypedDict):
    label: str
    tag: str
    box: Rect | None
    states: list[str]


class ElementSource(TypedDict):
    element: str
    framework: str | None
    place: FilePlace | None
    component: Component | None
    owners: list[Component]
    props: Any
    listeners: list[ListenerSource]
    unknown: list[str]


ElementState: TypeAlias = 'Literal["visible", "hidden", "enabled", "disabled", "checked", "unchecked", "editable", "focused"]'


class Emulated(TypedDict):
    emulation: Emulation


Emulation: TypeAlias = 'dict[str, str]'


class ErroredAudit(TypedDict):
    id: str
    message: str


class EvalResult(TypedDict):
    partial_json: NotRequired[str]
    dropped_bytes: NotRequired[int]
    result: NotRequired[Any]


class EvalValue(TypedDict):
    result: Any


class ExtensionInfo(TypedDict):
    name: str
    id: str
    version: str
    path: str
    worker: WorkerState
    worker_id: str | None
    worker_url: str | None
    popup: str | None
    watched: bool


class ExtensionItems(TypedDict):
    area: StorageArea
    items: Any


class ExtensionList(TypedDict):
    extensions: list[ExtensionInfo]


class ExtensionState(TypedDict):
    extension: ExtensionInfo
    paused: Pause | None
    main_page: str | None
    warnings: NotRequired[list[str] | None]


class ExtensionUnloaded(TypedDict):
    unloaded: str
    erased: bool


class ExtraHeader(TypedDict):
    name: str
    value: str
    origin: str | None


class Extracted(TypedDict):
    columns: NotRequired[list[str]]
    rows: NotRequired[list[dict[str, Any]]]
    count: NotRequired[int]
    pages: NotRequired[int]
    complete: NotRequired[bool]
    stopped: NotRequired[Stop]
    reason: NotRequired[str]
    path: NotRequired[str | None]
    collections: NotRequired[list[Collection]]


class FailedAudit(TypedDict):
    id: str
    title: str
    value: str
    category: str
    items: list[str]


class FilePlace(TypedDict):
    file: str
    line: int | None
    column: int | None


class FileSaved(TypedDict):
    bytes: int
    path: str


class Finding(TypedDict):
    rule: str
    impact: str
    guidance: str
    help_url: str
    certain: bool
    element: str
    ref: str | None
    selector: str
    reason: str


class HarSaved(TypedDict):
    entries: int
    missing_bodies: int
    dropped: int
    path: str


class HeaderList(TypedDict):
    headers: list[ExtraHeader]


class InfoResult(TypedDict):
    page: NotRequired[TabDetail]
    label: NotRequired[str]
    tag: NotRequired[str]
    box: NotRequired[Rect | None]
    states: NotRequired[list[str]]


class InitScripts(TypedDict):
    scripts: int


class ItemStored(TypedDict):
    origin: str
    name: str


class ItemsCleared(TypedDict):
    origin: str
    cleared: int


class LeftOut(TypedDict):
    words: int
    parts: list[str]


LighthouseReport: TypeAlias = 'dict[str, Any]'


class ListenerSource(TypedDict):
    event: str
    place: FilePlace
    ancestor: str | None


class Matched(TypedDict):
    passed: bool
    value: str


class Matches(TypedDict):
    tree: str
    count: int
    dropped: int


class MessageDetail(TypedDict):
    id: str
    type: str
    text: str
    location: str | None
    count: int
    arguments: int
    uncaught: bool
    worker: str | None
    earlier_page: bool
    time: str
    stack: list[SourceLocation]
    objects: list[str]


class MessageList(TypedDict):
    messages: list[ConsoleMessage]
    total: int
    more: int
    dropped: int


class Navigated(TypedDict):
    page: Page
    changes: Changes


class NetworkResult(TypedDict):
    records: NotRequired[list[RequestLine]]
    total: NotRequired[int]
    more: NotRequired[int]
    dropped: NotRequired[int]
    record: NotRequired[RequestDetail]
    bytes: NotRequired[int]
    redacted: NotRequired[bool]
    path: NotRequired[str]


class Node(TypedDict):
    depth: int
    role: str
    name: str
    ref: str | None
    states: list[State]


class OneMessage(TypedDict):
    message: MessageDetail


class OneRequest(TypedDict):
    record: RequestDetail


class OpenedTab(TypedDict):
    page_id: str
    url: str


class OptionList(TypedDict):
    options: list[OptionListing]


class OptionListing(TypedDict):
    label: str
    value: str | None
    selected: bool
    disabled: bool


class Page(TypedDict):
    page_id: str
    url: str
    status: NotRequired[int | None]
    title: NotRequired[str | None]
    error: NotRequired[str | None]
    blocked: NotRequired[bool]
    loading: NotRequired[bool]


class PageContent(TypedDict):
    body: str
    nodes: NotRequired[list[Node]]
    output_mode: str
    dropped_bytes: int
    page: PageLoad
    incomplete: str | None
    left_out: LeftOut | None


class PageHtml(TypedDict):
    html: str
    dropped_bytes: int


class PageLoad(TypedDict):
    url: str
    status: NotRequired[int | None]
    title: NotRequired[str | None]
    error: NotRequired[str | None]
    blocked: NotRequired[bool]
    loading: NotRequired[bool]


class PageText(TypedDict):
    text: str
    dropped_bytes: int


class PageTool(TypedDict):
    name: str
    description: str
    input_schema: Any
    origin: str


class PageToolAnswer(TypedDict):
    page_says: Any
    changes: Changes


class PageToolList(TypedDict):
    tools: list[PageTool]


class PartialValue(TypedDict):
    partial_json: str
    dropped_bytes: int


class Passkey(TypedDict):
    id: str
    site: str
    user: str


class PasskeyList(TypedDict):
    on: bool
    passkeys: list[Passkey]


class Pause(TypedDict):
    target: str
    cause: str
    stack: list[SourceLocation]
    more_frames: int
    scopes: NotRequired[list[Scope] | None]


class PauseState(TypedDict):
    paused: Pause | None


class Permission(TypedDict):
    origin: str
    name: str
    state: PermissionState


class PermissionList(TypedDict):
    permissions: list[Permission]


PermissionState: TypeAlias = 'Literal["granted", "denied"]'


class Phases(TypedDict):
    blocked: float
    dns: float
    connect: float
    ssl: float
    send: float
    wait: float
    receive: float


class Picked(TypedDict):
    picks: list[PickedElement]
    sent: bool


class PickedElement(TypedDict):
    ref: str
    note: str
    picture: str | None
    source: ElementSource


class Picture(TypedDict):
    path: str
    width: int
    height: int
    preview: NotRequired[str | None]
    refs: NotRequired[list[str]]


class ProblemEntry(TypedDict):
    category: ProblemKind
    server_errors: NotRequired[list[ServerError]]
    id: NotRequired[str]
    type: NotRequired[str]
    text: NotRequired[str]
    location: NotRequired[str | None]
    count: NotRequired[int]
    arguments: NotRequired[int]
    uncaught: NotRequired[bool]
    worker: NotRequired[str | None]
    earlier_page: NotRequired[bool]
    time: NotRequired[str]
    request_id: NotRequired[str]
    url: NotRequired[str]
    method: NotRequired[str]
    resource_type: NotRequired[str]
    status: NotRequired[int | None]
    ok: NotRequired[bool]
    mime_type: NotRequired[str]
    started_at: NotRequired[str]
    ended_at: NotRequired[str | None]
    duration_ms: NotRequired[float | None]
    bytes: NotRequired[int]
    failed: NotRequired[bool]
    failure_reason: NotRequired[str | None]
    marks: NotRequired[list[str]]


ProblemKind: TypeAlias = 'Literal["pageerror", "console", "requestfailed", "http"]'


class Problems(TypedDict):
    build_error: NotRequired[BuildError | None]
    records: list[ProblemEntry]
    next_cursor: int
    total: int
    more: int
    dropped: int


PromptAnswer: TypeAlias = 'Literal["allow", "deny"]'


class PromptsAnswered(TypedDict):
    answer: PromptAnswer
    permissions: list[str]
    imitation: str


class RecordingStarted(TypedDict):
    recording: bool
    width: NotRequired[int | None]
    height: NotRequired[int | None]


class Rect(TypedDict):
    x: float
    y: float
    width: float
    height: float


class RequestDetail(TypedDict):
    request_id: str
    url: str
    method: str
    resource_type: str
    status: int | None
    ok: bool
    mime_type: str
    started_at: str
    ended_at: str | None
    duration_ms: float | None
    bytes: int
    failed: bool
    failure_reason: str | None
    marks: list[str]
    earlier_page: NotRequired[bool]
    redirected_from: NotRequired[str | None]
    timing: Phases
    request_headers: dict[str, str]
    request_post_data: Body | None
    response_headers: dict[str, str]
    body: Body | None
    messages: NotRequired[list[SocketMessage]]
    dropped_messages: int


class RequestLine(TypedDict):
    request_id: str
    url: str
    method: str
    resource_type: str
    status: int | None
    ok: bool
    mime_type: str
    started_at: str
    ended_at: str | None
    duration_ms: float | None
    bytes: int
    failed: bool
    failure_reason: str | None
    marks: list[str]
    earlier_page: NotRequired[bool]


class RequestList(TypedDict):
    records: list[RequestLine]
    total: int
    more: int
    dropped: int


class RouteAdded(TypedDict):
    route: int


class RouteList(TypedDict):
    routes: list[RouteListing]


class RouteListing(TypedDict):
    route: int
    description: str
    used: int


class RoutesRemoved(TypedDict):
    removed: int


class Rows(TypedDict):
    columns: list[str]
    rows: list[dict[str, Any]]
    count: int
    pages: int
    complete: bool
    stopped: Stop
    reason: str
    path: str | None


SameSite: TypeAlias = 'Literal["Lax", "Strict", "None"]'


class Scope(TypedDict):
    type: str
    variables: Any


class ScriptListing(TypedDict):
    url: str
    target: str
    lines: int
    sources: list[str]


class Scripts(TypedDict):
    scripts: list[ScriptListing]
    total: int
    more: int
    dropped: int


class ServerError(TypedDict):
    service: str
    message: str
    frames: list[StackFrame]


class SnapshotTree(TypedDict):
    tree: str
    nodes: NotRequired[list[Node]]


class SocketMessage(TypedDict):
    sent: bool
    text: str


class SourceLocation(TypedDict):
    function: str
    url: str
    line: int
    column: int


class StackFrame(TypedDict):
    function: str | None
    file: str
    line: int
    column: int | None


class State(TypedDict):
    name: str
    value: str | None
    is_number: bool


class StateLoaded(TypedDict):
    path: str | None
    cookies_loaded: int
    cookies_expired: int
    databases_skipped: int
    unsupported: list[str]
    local_storages: int
    session_storages: int
    databases: int


class StateSaved(TypedDict):
    cookies: int
    origins: list[str]
    path: str
    local_storages: int
    session_storages: int
    databases: int


Stop: TypeAlias = 'Literal["end", "limit", "more", "doubt", "failure"]'


StorageArea: TypeAlias = 'Literal["local", "sync", "session", "managed"]'


class StorageItem(TypedDict):
    name: str
    value: str
    truncated: bool


class StorageItems(TypedDict):
    origin: str
    items: list[StorageItem]
    total: int
    more: int
    dropped: int


class StyleReport(TypedDict):
    element: str
    rules: list[StyleRule]
    computed: dict[str, str]
    total: int
    more: int
    dropped: int


class StyleRule(TypedDict):
    selector: str
    conditions: list[str]
    source: str
    inherited: int
    declarations: list[Declaration]


class TabClosed(TypedDict):
    closed: str
    current: str | None
    video_path: str | None


class TabDetail(TypedDict):
    title: str
    viewport_width: int
    viewport_height: int
    page_width: int
    page_height: int
    scroll_x: int
    scroll_y: int
    page_id: str
    url: str


class TabInfo(TypedDict):
    page: TabDetail


class TabList(TypedDict):
    tabs: list[TabListing]


class TabListing(TypedDict):
    page_id: str
    url: str
    title: str
    active: bool
    busy: bool
    crashed: bool
    dialog: bool
    paused: bool
    taken_over: bool
    asking: NotRequired[str | None]
    foreign: NotRequired[bool]
    status: NotRequired[int | None]
    error: NotRequired[str | None]


class TabSwitched(TypedDict):
    page: TabListing | None


class TargetReloaded(TypedDict):
    changes: Changes


TraceReport: TypeAlias = 'dict[str, Any]'


class TraceSaved(TypedDict):
    commands: int
    bytes: int
    path: str


class Tracing(TypedDict):
    tracing: bool
    screenshots: bool
    snapshots: bool


class Verified(TypedDict):
    passed: bool


class VideoSaved(TypedDict):
    recording: bool
    bytes: int
    path: str


class Waited(TypedDict):
    lines: NotRequired[list[str]]
    seconds: NotRequired[float]
    text: NotRequired[str]
    state: NotRequired[ElementState]
    network_idle: NotRequired[bool]


WorkerState: TypeAlias = 'Literal["none", "running", "paused", "stopped", "failed"]'
