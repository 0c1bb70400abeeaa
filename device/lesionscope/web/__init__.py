"""The kiosk's pages, the view from the network, and the JSON API."""
