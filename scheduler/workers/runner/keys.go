package runner

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"

	"github.com/berth-portal/berth/models"
)

// newKeys makes a session's credentials. The one certificate is authority, server and client.
// It outlasts any extension; what ends its use is that the session does.
func newKeys(booking models.ID, now models.Time) (keys models.SessionKeys, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keys, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Berth session " + booking.String()},
		NotBefore: now.Add(-models.Day).UTC(), NotAfter: now.Add(2 * models.MaxDuration).UTC(),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return keys, err
	}
	// OpenSSH reads this form of key too.
	private, err := x509.MarshalECPrivateKey(key)
	return models.SessionKeys{
		BookingID: booking, Token: rand.Text(),
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		Key:         string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})),
	}, err
}
