# shellcheck shell=bash

# find_browser chromium|firefox: sets CHROMIUM or FIREFOX, unless it is set. Fails, saying what is
# missing, if pages cannot be opened.
find_browser() {
    local variable=${1^^} programs=(chromium chromium-browser google-chrome)
    [[ $1 == chromium ]] || programs=(firefox-esr firefox)
    export "$variable=${!variable:-$(command -v "${programs[@]}" | head -n 1 || true)}"
    if [[ -z ${!variable} ]]; then
        echo "${1^} is not installed"
        return 1
    elif ! (cd "$SOURCE_DIR/tests/browser" && node -e 'require.resolve("puppeteer-core")') 2>/dev/null; then
        echo 'Node or puppeteer-core is not installed; build-aux/check-web installs the latter'
        return 1
    fi
}
