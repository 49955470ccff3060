//! Internal to wavec: this interface may change in any release.
