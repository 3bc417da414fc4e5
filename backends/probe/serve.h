#pragma once

/* Answers the plugin's requests until it hangs up. Returns the exit status. */
int serve(void);
