"""Neural nets. Only `blueprint` and `devices` may be imported without torch."""
