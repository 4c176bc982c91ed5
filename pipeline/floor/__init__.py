"""The one owner of who may speak. No I/O: events and times go in, outcomes come out."""
