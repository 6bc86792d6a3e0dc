# Copy to .github/workflows/, and set the variable RIGHTSIZE_GIT to the git URL of kubectl-rightsize.
# Create the baseline once, with `lint deploy/ --from prod.snapshot --write-baseline lint-baseline.json`.
# The job fails once prod.snapshot is over 7 days old, so renew that file on a schedule.
name: Lint resources
on: pull_request
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Take the lint settings from the base branch, so that a pull request cannot turn off its own check
        shell: bash
        run: |
          git diff --name-only --no-renames -z "$BASE" HEAD -- '*.rightsize.y*ml' '*.ignore' lint-baseline.json |
            xargs -0 -r git --literal-pathspecs restore --source "$BASE" --
        env:
          BASE: HEAD^1 # The checkout is a merge commit, whose first parent is the base branch.
      - run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.RIGHTSIZE_GIT }}
      # For code scanning, write `-o sarif` to a file and pass it to github/codeql-action/upload-sarif.
      - run: kubectl-rightsize lint deploy/ --from prod.snapshot --baseline lint-baseline.json -o github
