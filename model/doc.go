// Package model holds skmcp's plain values: definitions, templates, hashes,
// the manifest, the lock, the ledger and diagnostics. It does no I/O.
//
// A [Manifest] and the presets that it names are filled in to a list of
// [Instance] values. An instance's text stays a [Template], a list of literals
// and references, until an agent renders it or a server starts, so nothing in
// this package holds a secret except [Stored], [Endpoint] and [Edit].
package model
