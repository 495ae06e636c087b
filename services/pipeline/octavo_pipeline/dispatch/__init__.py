"""Drives the RunPod endpoint: leases funded pages, sees each through, and reports."""
