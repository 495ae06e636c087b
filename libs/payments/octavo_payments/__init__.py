"""Money, and the payment providers behind one interface. A provider only reports evidence; billing judges it."""
