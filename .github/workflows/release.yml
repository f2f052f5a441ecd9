name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci
      - name: Build a VSIX for each target, and the npm package
        run: |
          mkdir -p out/release
          for target in $(node --input-type=module -e 'import { TARGETS } from "./scripts/lib/targets.mjs"; console.log(...Object.keys(TARGETS))'); do
            npm run package -- "$target" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --ref "$GITHUB_REF_NAME"
            mv redline.vsix "out/release/redline-$target.vsix"
          done
          npm pack --pack-destination out/release
      - name: Attach them to a draft release
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md out/release/*
        env:
          GH_TOKEN: ${{ github.token }}
