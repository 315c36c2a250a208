# Turn it on with `pre-commit install`. The tools' versions are in uv.lock, deploy/tools.py and deploy/check.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: Lint (ruff)
        language: system
        entry: .venv/bin/ruff check --force-exclude
        types: [python]
      - id: ruff-format
        name: Format (ruff)
        language: system
        entry: .venv/bin/ruff format --force-exclude
        types: [python]
      - id: secrets
        name: Secrets (Trivy)
        language: system
        entry: deploy/check secrets
        pass_filenames: false
      - id: workflows
        name: Workflows (actionlint, zizmor)
        language: system
        entry: deploy/check workflows
        pass_filenames: false
        files: ^\.github/workflows/
      - id: hardening
        name: Dockerfile, chart and Terraform (Trivy)
        language: system
        entry: deploy/check hardening
        pass_filenames: false
        files: ^deploy/
      - id: dependencies
        name: Dependencies (pip-audit)
        language: system
        entry: deploy/check dependencies
        pass_filenames: false
        files: ^uv\.lock$
      # It needs Docker and takes minutes: pre-commit run --hook-stage manual image
      - id: image
        name: Container image (Trivy)
        language: system
        entry: deploy/check image
        pass_filenames: false
        always_run: true
        stages: [manual]
