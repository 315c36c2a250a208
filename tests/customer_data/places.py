"""Every table, by what erasure does about it. Whoever adds one has to decide, and add it here."""


def _labels(text):
    return {f"{app}.{name}" for app, *names in map(str.split, text.strip().splitlines()) for name in names}


ERASED = _labels("""
    conversations Action Conversation Customer Draft Handoff Message Turn
    desk Activity Alert EmailedReply Note ReplyAddress
    evals Case CaseResult
    gaps Gap Unanswered
    helpdesks Ticket
    inference CachedReply IdempotentRequest Trace
    jobs Job
    memory Bookmark Memory
    outcomes Outcome Thumb
    sources ApprovedAnswer Chunk Document Embedding Posting Term
    surfaces Send Thread
    tenants Event
    tools Approval Run Step
    webhooks Delivery
""")
"""The test of markers must give each of these a row, which erasure must delete."""

EMPTIED = _labels("""
    evals CaseRun
    operations Erasure
    surfaces ReceivedEvent
    tenants AuditEvent
""")
"""Their rows stay, without the customer's words."""

ONLY_IDS_AND_SUMS = _labels("""
    budgets Alert Counter LedgerEntry Reservation
    console TenantUsage
    helpdesks ForgottenTicket
    inference DailyUsage
    outcomes DeletedTally TurnTally
    sources UnmirroredChunk
""")

THE_TENANTS_OWN = _labels("""
    admin LogEntry
    auth Group Permission
    budgets Budget
    contenttypes ContentType
    desk AlertPreference BusinessHours
    evals CaseSet
    inference Provider Route
    jobs StandingJob
    outcomes LeadRule
    policies Guidance Retention Rule
    prompts Prompt PromptVersion
    secrets StoredSecret
    sessions Session
    sources EmbeddingSpace Link Source SyncItem SyncRun
    surfaces Health Surface
    tenants ApiKey Attempt Invitation Membership SecondFactor Tenant TwoFactorRule User
    tools Server Tool Workflow
    webhooks Webhook
""")
