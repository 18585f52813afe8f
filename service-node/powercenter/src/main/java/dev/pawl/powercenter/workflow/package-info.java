/** Turns workflows and worklets into tasks and links. */
@NullMarked
package dev.pawl.powercenter.workflow;

import org.jspecify.annotations.NullMarked;
