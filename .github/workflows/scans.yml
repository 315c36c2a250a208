name: Scans

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # Advisories appear while the code stands still.

permissions: {}

concurrency:
  group: scans-${{ github.ref }}
  cancel-in-progress: true

jobs:
  scan:
    name: ${{ matrix.check }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        check: [secrets, dependencies, image, workflows, hetzner]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: deploy/check "$CHECK"
        env:
          CHECK: ${{ matrix.check }}
          GH_TOKEN: ${{ github.token }}
