"""From features to evidence: which enrolled photos a query is compared with, and how."""
