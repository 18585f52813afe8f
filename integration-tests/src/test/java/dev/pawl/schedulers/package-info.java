/** What schedulers and companies bring: SOAP clients, directories, single sign-on and services. */
package dev.pawl.schedulers;
