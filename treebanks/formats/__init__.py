"""Reading and writing trees and sentences, with a module for each file format."""
