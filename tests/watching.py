from contextlib import contextmanager

_VIOLATION = "Content Security Policy"
# Chromium logs most violations itself, but not one that a script catches, such as a refused eval.
_LOG_VIOLATIONS = f"""addEventListener("securitypolicyviolation", (event) =>
  console.error(`{_VIOLATION}: ${{event.effectiveDirective}} refused ${{event.blockedURI}}`), true);"""


@contextmanager
def watched_page(browser, **options):
    """A script error, a breach of the content security policy or a request to another host fails the test."""
    faults = []

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:", "data:")):
            faults.append(f"Request to {request.url}")

    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        context.add_init_script(_LOG_VIOLATIONS)
        context.on("request", on_request)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: _VIOLATION in line.text and faults.append(line.text))
        yield context.new_page()
    assert not faults, faults
