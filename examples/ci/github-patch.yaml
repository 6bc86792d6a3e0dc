# Copy to .github/workflows/. Set the variable RIGHTSIZE_GIT to the git URL of kubectl-rightsize, and the secret KUBECONFIG
# to a kubeconfig with the rights of examples/rbac.yaml. Allow Actions to create pull requests in the repository's settings.
name: Right-size
on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
jobs:
  patch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.RIGHTSIZE_GIT }}
      - name: Patch
        run: |
          printenv CONFIG > "$RUNNER_TEMP/kubeconfig"
          kubectl-rightsize patch deploy/ -A --kubeconfig "$RUNNER_TEMP/kubeconfig" --write --summary "$RUNNER_TEMP/summary.md"
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
      - name: Open or update the pull request
        run: |
          git add deploy/
          git diff --cached --quiet && exit
          git switch -c rightsize
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m 'Right-size requests and limits'
          git push --force origin rightsize
          # GitHub takes 65,536 characters at most.
          head -c 65000 "$RUNNER_TEMP/summary.md" | iconv -c -f UTF-8 -t UTF-8 > "$RUNNER_TEMP/body.md" || true
          cmp -s "$RUNNER_TEMP/summary.md" "$RUNNER_TEMP/body.md" || printf '\n\nThis summary was cut; the diff is whole.\n' >> "$RUNNER_TEMP/body.md"
          gh pr create --head rightsize --title 'Right-size requests and limits' --body-file "$RUNNER_TEMP/body.md" ||
            gh pr edit rightsize --body-file "$RUNNER_TEMP/body.md"
        env:
          GH_TOKEN: ${{ github.token }}
