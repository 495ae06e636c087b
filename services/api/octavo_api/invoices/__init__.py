"""Billing details, invoices and credit notes."""
