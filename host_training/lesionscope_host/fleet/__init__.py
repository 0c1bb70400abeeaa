"""Working with kiosks over their HTTPS API."""
