/** Asks a company's directory or sign-on provider who somebody is. It knows nothing of Pawl's accounts or ports. */
package dev.pawl.logins;
