"""The running ERP, its scalp map and the running RSA."""
