/** Tests of what an operator installs and types: the archives, the image, load balancers and the local commands. */
package dev.pawl.deploy;
