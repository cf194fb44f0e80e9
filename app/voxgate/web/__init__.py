"""What all routes share: the key check, problem answers, paging and the OpenAPI document."""
