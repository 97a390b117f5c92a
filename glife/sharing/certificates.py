"""TLS for a host: with the user's certificate, or with one that glife makes at each start.

The *host* is the server of a shared board, and *guests* are its clients. No authority vouches for a
certificate that glife makes. Guests pin it instead: its fingerprint goes in the *invitation*, the
URL with which they join, and they accept no other certificate.
"""

import datetime
import hashlib
import secrets
import ssl
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from glife.system import InputError, ResourceError
from glife.system.files import OWNER_ONLY

if TYPE_CHECKING:
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec

# Any value would do, as guests check only the fingerprint.
_CERTIFICATE_LIFETIME = datetime.timedelta(days=3650)


class ServerTLS(NamedTuple):
    """What a host needs to speak TLS. The fingerprint is empty for the user's own certificate."""

    context: ssl.SSLContext
    fingerprint: str = ""


def fingerprint_of(certificate: bytes) -> str:
    """Return the SHA-256 hash of a certificate in DER form, as 64 hexadecimal digits."""
    return hashlib.sha256(certificate).hexdigest()


def load_certificate(cert: Path, key: Path | None) -> ServerTLS:
    """Read the user's PEM certificate, and its key from `key` or else from the same file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        was_read = isinstance(error, ssl.SSLError)
        cause = "they must be a PEM certificate and its own key" if was_read else error.strerror
        files = f"{cert} with {key}" if key else cert
        raise InputError(f"cannot use {files}: {cause}") from error
    return ServerTLS(context)


def make_certificate() -> ServerTLS:
    """Make a key and a self-signed certificate, which last only as long as this process."""
    # Every editor imports this module, and few make a certificate.
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _make_self_signed_certificate(key)
    # The ssl module takes a key only from a file. Encrypting it with a password that stays in
    # memory makes that file useless to anyone, even if a kill leaves it behind.
    password = secrets.token_hex(32).encode()
    encrypted_key = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password),
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    try:
        with tempfile.TemporaryDirectory(prefix="glife-") as folder:
            file = Path(folder) / "host.pem"
            file.touch(OWNER_ONLY)
            file.write_bytes(encrypted_key + certificate.public_bytes(serialization.Encoding.PEM))
            context.load_cert_chain(file, password=password)
    except OSError as error:
        raise ResourceError(
            f"cannot make a certificate for TLS ({error.strerror or error}); set TMPDIR to a "
            "folder that you can write to, or give a certificate with --cert"
        ) from error
    return ServerTLS(context, fingerprint_of(certificate.public_bytes(serialization.Encoding.DER)))


def context_for_pinning() -> ssl.SSLContext:
    """Make a guest's TLS context that takes any certificate. The caller checks the fingerprint."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _make_self_signed_certificate(key: "ec.EllipticCurvePrivateKey") -> "x509.Certificate":
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "glife host")])
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now,
        not_valid_after=now + _CERTIFICATE_LIFETIME,
    )
    return builder.sign(key, hashes.SHA256())
