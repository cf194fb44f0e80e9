"""Signatures as the Standard Webhooks specification has them."""

import base64
import hmac
import secrets
import time


def generate_key() -> bytes:
    return secrets.token_bytes(32)


def as_secret(key: bytes) -> str:
    return f"whsec_{base64.b64encode(key).decode()}"


def signed_headers(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))
    signature = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
