# Prints the processors to check: all with EVERY=1, and otherwise all but some that are much like another.
processors() {
    for cpu in $(wavec-llc -mcpu=help); do
        case $cpu in gfx60[12] | gfx70[!1] | gfx80[15] | gfx810 | gfx90[249c] | gfx101[123] | gfx9-*generic | gfx1[02]-*generic)
            [ "${EVERY:-}" = 1 ] || continue ;;
        esac
        echo "$cpu"
    done
}
