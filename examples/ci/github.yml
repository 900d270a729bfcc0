# Copy to .github/workflows/rmaguard.yml, and set the repository variable URL_OF_RMAGUARD to where
# rmaguard can be cloned from. Change the two steps marked "yours".
name: rmaguard

on:
  pull_request:
  push:
    branches: [main] # gives code scanning the findings to compare a pull request with

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  rmaguard:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      OMPI_MCA_rmaps_base_oversubscribe: 1 # a runner has few cores
    steps:
      - uses: actions/checkout@v4

      - name: Install MPI and rmaguard
        env:
          URL: ${{ vars.URL_OF_RMAGUARD }}
        run: |
          sudo apt-get update
          sudo apt-get install -y openmpi-bin libopenmpi-dev \
            libunwind-dev libdw-dev libiberty-dev libjansson-dev uthash-dev
          git clone --depth 1 "${URL:?set the variable URL_OF_RMAGUARD}" "$RUNNER_TEMP/rmaguard"
          cd "$RUNNER_TEMP/rmaguard"
          cmake -S . -B build -DRMAGUARD_TESTS=OFF
          cmake --build build --parallel "$(nproc)"
          sudo cmake --install build

      - name: Build with debug information # yours
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DRMAGUARD_WRAP_TESTS=OFF
          cmake --build build --parallel "$(nproc)"

      - name: Test under rmaguard # yours, after the --
        id: test
        run: rmaguard run --enforce --out reports -- ctest --test-dir build --output-on-failure

      - name: Write the findings as SARIF
        id: sarif
        if: ${{ !cancelled() && steps.test.outcome != 'skipped' }}
        run: rmaguard report --format sarif --source-root "$GITHUB_WORKSPACE" reports >rmaguard.sarif

      - name: Annotate the faulty lines
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: rmaguard.sarif
          category: rmaguard
