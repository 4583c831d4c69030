"""Names that mean something only inside one network."""

LOCAL_SUFFIXES = (".internal", ".local", ".lan", ".home", ".corp", ".intranet", ".home.arpa")
