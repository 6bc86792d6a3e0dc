# Include in .gitlab-ci.yml, and set the variable SOURCE to the git URL of kubectl-rightsize.
# Overlays and charts also need kustomize and helm in the image.
# Create the baseline once, with `lint deploy/ --from prod.snapshot --write-baseline lint-baseline.json`.
# The job fails once prod.snapshot is over 7 days old, so renew that file on a schedule.
lint-resources:
  image: rust:1.95
  variables:
    CARGO_HOME: $CI_PROJECT_DIR/.cargo
  cache:
    paths: [.cargo/bin, .cargo/.crates.toml, .cargo/.crates2.json]
  script:
    - cargo install --locked --git "$SOURCE"
    # The lint settings come from the target branch, so that a merge request cannot turn off its own check.
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - BASE=FETCH_HEAD
    - |
      git diff --name-only --no-renames -z "$BASE" HEAD -- '*.rightsize.y*ml' '*.ignore' lint-baseline.json |
        xargs -0 -r git --literal-pathspecs restore --source "$BASE" --
    - .cargo/bin/kubectl-rightsize lint deploy/ --from prod.snapshot --baseline lint-baseline.json
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: ["deploy/**/*", prod.snapshot]
