#!/bin/sh
# Makes the server's self-signed certificate, and one that the auditor shows to it.
set -eu
cd "$(dirname "$0")"
mkdir -p certificates
for name in localhost auditor; do
  openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj "/CN=$name" \
    -keyout "certificates/$name.key" -out "certificates/$name.pem" 2>/dev/null
done
