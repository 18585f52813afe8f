/**
 * PowerCenter's Web Services Hub, as a translation of SOAP onto the client's calls. It knows no port and no account.
 */
package dev.pawl.hub;
