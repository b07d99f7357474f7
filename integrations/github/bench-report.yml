# Copy to .github/workflows/, and set the two variables below.
name: Benchmark

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Where bench-report's source is, and the commit that built your reports.
  BENCH_REPORT_GIT: https://github.com/OWNER/bench-report
  BENCH_REPORT_REV: COMMIT

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/bench-report
          key: bench-report-${{ runner.os }}-${{ runner.arch }}-${{ env.BENCH_REPORT_REV }}
      - name: Install bench-report
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$BENCH_REPORT_GIT" --rev "$BENCH_REPORT_REV" bench-report
      # Saved before the check, so that a failing one does not cost another compile.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/bench-report
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Check the data, the claims and what is published
        run: bench-report check --format github
