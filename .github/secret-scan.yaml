# For Trivy, in `deploy/check secrets`. By default it skips tests, examples and Markdown, where keys get pasted.
disable-allow-rules: [tests, examples, markdown]
skip-patterns: []
