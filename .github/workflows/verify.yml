# This runs a stranger's code. It must never get a secret, a write token or a cache, and it attests nothing.
name: Verify

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: verify-${{ github.ref }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install .
      - name: Check every row, and fit the changed ones again
        env:
          BASE: origin/${{ github.base_ref }}
        run: tnbench verify --rerun --install --base "$BASE"
