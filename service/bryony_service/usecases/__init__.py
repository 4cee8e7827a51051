"""All that can be done or asked, as typed functions that the API, the console and the command line call."""
