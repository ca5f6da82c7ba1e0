"""The bundled book templates."""
