# shellcheck shell=bash

# Sets CHROMIUM, unless it is set. Fails, saying what is missing, if pages cannot be opened.
find_browser() {
    CHROMIUM=${CHROMIUM:-$(command -v chromium chromium-browser google-chrome | head -n 1 || true)}
    export CHROMIUM
    if [[ -z $CHROMIUM ]]; then
        echo 'Chromium is not installed'
        return 1
    elif ! (cd "$SOURCE_DIR/tests/browser" && node -e 'require.resolve("playwright-core")') 2>/dev/null; then
        echo 'Node or playwright-core is not installed; build-aux/check-web installs the latter'
        return 1
    fi
}
