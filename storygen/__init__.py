"""Turn a YAML story into a picture book or comic."""
