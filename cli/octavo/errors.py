class OctavoError(Exception):
    """A failure whose message is meant for the user: it names the cause and the remedy."""

    exit_code = 1


# EX_CONFIG of sysexits.h. It tells the local stack that starting the service again will not help.
BAD_SETTING_EXIT_CODE = 78
